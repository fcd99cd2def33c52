"""The joint model: word vectors under a BiLSTM, for intents and slots."""
