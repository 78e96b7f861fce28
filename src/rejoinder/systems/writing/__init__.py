"""Planning an argument, writing it with a language model, and checking each sentence."""
