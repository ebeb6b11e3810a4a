package com.example.shop;

import io.github.crossqueue.CeleryTask;
import io.github.crossqueue.Kwarg;
import java.util.concurrent.CompletableFuture;

/** Tasks of a Celery worker. The starter makes a bean of it. */
public interface Pricing {
    @CeleryTask("tasks.add")
    CompletableFuture<Integer> add(int a, int b);

    @CeleryTask("tasks.add")
    int total(int price, int postage, @Kwarg("scale") int quantity);
}
