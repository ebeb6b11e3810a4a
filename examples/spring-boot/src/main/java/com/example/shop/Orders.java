package com.example.shop;

import io.github.crossqueue.Job;
import io.github.crossqueue.Laravel;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
public class Orders {
    private final JdbcTemplate database;
    private final Laravel laravel;

    public Orders(JdbcTemplate database, Laravel laravel) {
        this.database = database;
        this.laravel = laravel;
    }

    /** The job leaves after the commit, so its worker finds the row. */
    @Transactional
    public void place(long orderId, int total) {
        database.update("insert into orders values (?, ?)", orderId, total);
        laravel.dispatch(Job.of("App\\Jobs\\SendInvoice").property("orderId", orderId));
    }
}
