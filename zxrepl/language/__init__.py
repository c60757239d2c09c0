"""What users type and what they get back: commands, their parser, replies, errors and limits."""
