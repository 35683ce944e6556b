"""What is learnt from labelled examples."""
