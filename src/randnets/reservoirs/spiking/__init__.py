"""Spiking reservoirs: the wiring of a cortical column, its simulation, and spike codes."""
