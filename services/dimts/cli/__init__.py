"""The dimts command, which wires the services to their backends."""
