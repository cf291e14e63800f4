"""Taking requests and sending answers, whatever they are about."""
