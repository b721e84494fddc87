"""The sources of evidence that the gate can draw on in a project, one a module."""
