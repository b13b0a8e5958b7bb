"""The way in and out of a competition: downloading its files, uploading entries."""
