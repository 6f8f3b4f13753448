"""The other trainers and readers, each of which runs in a process of its own."""
