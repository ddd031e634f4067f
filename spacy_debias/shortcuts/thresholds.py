"""Every threshold that decides what the shortcut search finds.

Three quantities recur:

- *share*: a term's mutual information with the label, divided by the label's entropy.
- *log-odds*: of the term, in the label where it is commonest against that where it is rarest.
- *z*: how strongly similar words point to the same label, in standard deviations. See `support`.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Thresholds:
    """Limits on time and memory are not here. They stand beside the code that they limit."""

    # The search needs this many distinct texts, and this many of the second commonest label.
    min_texts: int = 50
    min_label_texts: int = 10
    # The chance of finding anything in a data set with random labels.
    alpha: float = 0.01
    # A candidate is listed as a suspect from this share and these log-odds, up to this many.
    suspect_share: float = 0.01
    suspect_log_odds: float = 1.0
    max_suspects: int = 30
    # Of each kind but words, this many suspects are listed.
    max_suspect_leaks: int = 4
    # A word that keeps this many times the company of chance is a topic's own. A few are listed.
    topical: float = 1.5
    max_topic_words: int = 5
    # A model uses a term that moves its log-odds by this part of their usual spread.
    min_lean: float = 0.05

    # A leak is measured for one label against the rest. It is listed from this p value and the
    # suspects' share, if it has the strong log-odds or else this share.
    loose_share: float = 0.1
    leak_p: float = 1e-5
    # What a tool leaves is sure as a word without support is. What an author might write must also
    # be in this part of a label's texts. What authors often do needs this gap to the other labels.
    common_rate: float = 0.25
    dividing_gap: float = 0.7
    # A column gives the label away from this share.
    column_share: float = 0.3
    # Duplicates are listed if they are this part of the texts.
    duplicate_rate: float = 0.02
    # Length is a suspect from this AUC and ratio of medians, and sure from the second pair. It must
    # also have this share over all labels, since its repair shortens every text.
    length_auc: tuple[float, float] = (0.75, 0.93)
    length_ratio: tuple[float, float] = (1.5, 2.0)
    length_share: float = 0.25
    # All texts are cut to this quantile of the shorter side's lengths.
    length_quantile: float = 0.5

    # A template is in this many texts. From this many fixed words it may stand anywhere in them.
    template_texts: int = 10
    passage_words: int = 8
    # A shorter one stands at the start or the end in this part of the texts that hold its words.
    at_edge: float = 0.7
    # What varies beside its fixed words goes with them, if that is up to this many words, or if
    # the two are up to this part of a text.
    slot_words: int = 4
    template_part: float = 0.25
    # A header field is prose, and stays, if it has this many ordinary words, and they are this
    # part of its words.
    prose_words: float = 2.5
    prose_rate: float = 0.6

    # A word without support is a sure shortcut from this share, at these log-odds. In reviews, the
    # strongest real evidence that gets no support ("money", "wait") has a share under 0.03.
    strong_share: float = 0.035
    strong_log_odds: float = 2.0
    # From this share the log-odds do not matter. A stop word or a cluster always needs it.
    dominant_share: float = 0.1
    # A cluster is words whose vectors have this cosine, and that point to the same label. Each
    # needs this p value and these log-odds, or the lower ones beside two sure shortcuts like it.
    cluster_cosine: float = 0.3
    cluster_p: float = 0.01
    cluster_log_odds: float = 2.5
    joining_log_odds: float = 1.5

    # A word is supported from the first z, and well supported, as "awful" is, from the second.
    supported_z: float = 1.4
    well_supported_z: float = 2.0
    # From this z a word counts in full when the others are weakened: about one word in fifteen.
    unweakened_z: float = 1.8
    # A phrase of this many words and this share is a template, and its z is lowered by this much.
    template_words: int = 5
    template_share: float = 0.4
    template_penalty: float = 1.0

    # A phrase is in this many texts, and follows the label with this p value.
    phrase_texts: int = 5
    phrase_p: float = 0.01
    # It grows by a word that stands beside it in this part of its uses.
    phrase_fixed: float = 0.75
    # It holds this part of the uses of its rarest word.
    phrase_cohesion: float = 0.25
    # Words at an end, as in "I saw it on Netflix", are cut off if they have less than this part of
    # the share that the phrase alone would give them.
    phrase_frame: float = 0.2
    # A dominant word with this many times a phrase's share breaks it up, as in "awful on Netflix".
    phrase_outweighed: float = 1.5
    # A word is hidden everywhere if a shortcut phrase holds this part of its uses.
    phrase_owns_word: float = 0.8
    # Two shortcuts are one if the sets of their texts have this Jaccard index.
    same_texts: float = 0.9

    # A word is left to the correction of mentions if this part of its uses are mentions. A phrase,
    # a name or a place needs the second, since a brand is taken for a name now and then.
    mentioned: float = 0.25
    always_mentioned: float = 0.9

    # Labels are subjective if the z of opinion words leads that of ordinary ones by this much. The
    # lead is 2 or more for sentiment, emotion and abuse, and at most 1.2 for topics. One label of
    # several needs only the second figure, as it has fewer texts.
    subjective_lead: float = 1.6
    subjective_label_lead: float = 1.0
    # With a lower lead among the 1,000 commonest words, the labels are topics, and the other words
    # are not encoded. Abuse has over 1 there.
    topic_lead: float = 0.0
    # Skill is 2 AUC - 1. With less than this, the remaining words do not predict a label.
    min_skill: float = 0.25
    # Other words are weakened only if the well-supported ones keep this part of the skill. In
    # reviews they keep 0.7 to 1, and in abuse less, as an encoder misreads slurs.
    supported_skill: float = 0.6
    # Words may define a label if they find it with this precision and recall. With under this part
    # of the texts as exceptions, only the label's name can tell.
    defining_rate: float = 0.85
    min_exceptions: float = 0.005
