"""Why a job is not running, from one moment of a cluster."""
