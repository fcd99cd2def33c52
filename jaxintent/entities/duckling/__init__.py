"""Duckling, which turns words such as "next friday" into values."""
