"""The text tagger: plain text in, tagged text out."""
