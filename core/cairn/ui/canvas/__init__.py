"""The canvas: Python describes a scene, and the scripts in static/ draw and edit it."""
