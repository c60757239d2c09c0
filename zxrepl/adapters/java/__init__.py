"""Java, through the debugging agent that every JVM has."""
