"""Values, errors and the ports that the services work through."""
