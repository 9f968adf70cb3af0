"""What a test cell asks for, and the verdict on what came back."""
