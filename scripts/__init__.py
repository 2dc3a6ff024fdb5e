"""Tools for those who work on adfgen. None is installed with it."""
