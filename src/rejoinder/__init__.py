"""Counter-argument generation. The public interface is the command line, and `rejoinder.reply`."""
