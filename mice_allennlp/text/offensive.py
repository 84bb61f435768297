"""English slurs, insults and obscenities, which an edit may not bring into a text."""

import regex

# Each is a whole word, with the endings that follow it here.
_OFFENSIVE = regex.compile(
    r"""(?ix)\b(?:
        \w*fuck\w* | \w*shit(?:s|ty|tier|tiest|e|ting|head|hole)? | cunts? | twats? | wank\w*
        | (?:dumb|jack)?(?:ass|arse)(?:holes?)? | asses | bitch\w* | bastards? | piss\w*
        | cock(?:s|suck\w*)? | dick(?:s|heads?)? | pricks? | puss(?:y|ies) | tits | blowjobs?
        | (?:god)?damn(?:ed|it)? | bollocks | douche\w* | whores? | sluts? | slutty | skanks?
        | hoes? | thots? | nigs? | nicc(?:a|uh)s? | wiggers? | feminazis? | (?:lib)?tards?
        | nigg\w* | negro(?:es)? | coons? | darkies? | chinks? | gooks? | japs? | spics? | wetbacks?
        | beaners? | kikes? | yids? | pakis? | ragheads? | towelheads? | wops? | dagos? | krauts?
        | honk(?:y|ies) | redskins? | squaws? | gyps(?:y|ies) | fags? | fagg\w* | dykes? | homos?
        | trann(?:y|ies) | shemales? | retard(?:s|ed)? | spastics? | cripples? | midgets?
        | stupid(?:er|est|ly)? | idiot(?:s|ic)? | moron(?:s|ic)? | imbeciles? | dumb(?:er|est)?
        | crap(?:py)? | scum(?:bags?)? | subhumans?
    )\b"""
)


def offensive_words(text: str) -> set[str]:
    return {word.casefold() for word in _OFFENSIVE.findall(text)}
