from .controls import explore as explore
from .cropping import cropper as cropper
from .players import contour_player as contour_player, player as player
from .rivals import mistakes as mistakes, speaker_map as speaker_map
from .uploading import uploader as uploader
