"""The forms that the ports take."""
