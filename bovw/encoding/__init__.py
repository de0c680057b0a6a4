"""From the descriptors of a picture to one vector."""
