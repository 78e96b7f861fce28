"""All of MLflow. It takes seconds to import, so each module loads it on first use."""
