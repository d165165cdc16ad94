"""What erasure leaves in place of content."""

TITLE = "[Erased]"
# Never empty, so that no reader, person or model, can take it for an answer or for silence.
TEXT = "[Erased on request. This notice stands where the text was. Nobody wrote it as an answer or an approval.]"
# No engine turn has this name. An engine that asks again is refused the old answer, and opens a new round.
TURN = "erased"
