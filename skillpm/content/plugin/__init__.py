"""What a plugin is: how it is described, which skills it has, what runs in it, and the copies that are made of it."""
