"""Telling which classes and images of one input are which of another."""
