"""The promises of features that an administrator turns on."""
