"""Entity rules: gazetteers, patterns and synonyms."""
