"""What Landlock cannot say: a filter on system calls, and the keeper's answers to those that it holds back."""
