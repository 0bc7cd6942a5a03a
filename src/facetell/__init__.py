"""Find manipulated and generated faces in photos and videos."""

__version__ = "0.1.0"
