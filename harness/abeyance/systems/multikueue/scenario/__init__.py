"""A MultiKueue manager and its workers, as one scenario sees them."""
