"""What a model rests on and why it errs, found in one part of the rows and tested in another."""
