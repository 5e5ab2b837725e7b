"""How many tasks a model gets right through the proxy, of those that it gets right without one."""
