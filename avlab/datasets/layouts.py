"""How public corpora name their files, as patterns for ``scan``."""

PRESETS = {
    "arabic-commands": ["**/{text}/{speaker}_NO_{take}.wav"],
    "avletters": ["**/{text}{take:d}_{speaker}-lips.mat", "**/Clean/{text}{take:d}_{speaker}.mfcc"],
    "crema-d": ["**/{speaker}_{text}_{take}_XX.flv"],
    "grid": [r"**/{speaker:s\d+}/**/{text}.mpg", "**/{speaker:(?!mpg_6000)[^/]+}/{text}.mpg"],
    "librispeech": ["**/{speaker}/{session}/{speaker}-{session}-*"],
    "lombard-grid": ["**/front/{speaker}_{style}_*_WRONG_{text}.mov", "**/front/{speaker}_{style}_{text}.mov"],
    "vidtimit": ["**/{speaker}/audio/{text}.wav", r"**/{speaker}/video/{text:s[aix]\d+}"],
    "voxceleb": [r"**/{speaker:id\d+}/{session}/*"],
}
