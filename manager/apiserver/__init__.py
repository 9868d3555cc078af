"""How users reach the workers through the manager: pods, logs, Events and queue positions."""
