"""A trained model and its stages. Nothing here trains or downloads."""
