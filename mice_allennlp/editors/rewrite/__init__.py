from mice_allennlp.editors.rewrite.editor import RewriteEditor

__all__ = ["RewriteEditor"]
