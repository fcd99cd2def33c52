"""SSN: a sentence encoder under an SVM."""
