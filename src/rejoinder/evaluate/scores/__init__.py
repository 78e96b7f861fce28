"""The scores of replies, one module for each way of measuring. `registry` lists them."""
