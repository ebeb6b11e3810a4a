/** Hands work to unmodified Celery and Laravel workers. */
module io.github.crossqueue {
    requires static org.jspecify;

    exports io.github.crossqueue;
}
