// What a reviewer made of an edit: a `decision`, a `label` and a corrected `text`, each of which
// may be null.
export const madeOf = ({ decision, label, text }) => ({ decision, label, text });
export const isSame = (one, other) => Object.keys(madeOf(one)).every((name) => one[name] === other[name]);
export const labelName = (edit, label) => edit?.options?.[label] ?? (edit?.has_options ? `option ${label}` : label);

export function described({ decision, label, text }, edit) {
  const parts = [text !== null && "corrected", decision, label !== null && `labelled “${labelName(edit, label)}”`];
  return new Intl.ListFormat("en-GB").format(parts.filter(Boolean)) || "undecided";
}
