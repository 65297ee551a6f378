"""Generated programs: what they are, how they are played, shrunk and written out. It knows no system."""
