"""Files in and out: tables as people save them, and writes that never tear."""
