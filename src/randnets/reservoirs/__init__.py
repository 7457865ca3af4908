"""Recurrent feature maps: weight matrices and compiled state loops."""
