"""The way of one row through `allennlp mice`: what is asked, its recipe, and its search."""
