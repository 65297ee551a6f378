"""Container images as archives: pulled, packed, read and unpacked, with no container engine."""
