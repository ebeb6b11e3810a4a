package com.example.shop;

import org.springframework.boot.CommandLineRunner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;

/** Prices an order with a Celery worker, and has a Laravel worker send its invoice. */
@SpringBootApplication
public class ShopApplication {
    public static void main(String[] args) {
        SpringApplication.run(ShopApplication.class, args).close();
    }

    @Bean
    CommandLineRunner placeAnOrder(Pricing pricing, Orders orders) {
        return args -> {
            System.out.println("2 + 3 = " + pricing.add(2, 3).join());
            int total = pricing.total(20, 5, 4);
            orders.place(42, total);
            System.out.println("Placed order 42 for " + total);
        };
    }
}
