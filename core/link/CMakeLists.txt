cleave_library(link
  SOURCES batches.cc frame_parser.cc frames.cc link.cc quantize.cc
  PUBLIC cleave_job cleave_messages)
cleave_vectorize(quantize.cc)
