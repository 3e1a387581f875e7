"""One function for each command, in a module or a package of its name."""
