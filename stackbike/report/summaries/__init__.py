"""The numbers behind the charts. Nothing here knows how they are drawn."""
