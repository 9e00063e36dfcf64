"""The agents: where each keeps skills, which copy it loads, its budget, and the names that collide there."""
